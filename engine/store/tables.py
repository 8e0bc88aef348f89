"""The workspace's schema. A change here needs a migration."""

import datetime as dt
from typing import Annotated, Any, ClassVar

from sqlalchemy import JSON, Column, ForeignKey, Table, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


def now() -> dt.datetime:
    """The time as it is stored: UTC, without a zone."""
    return dt.datetime.now(dt.UTC).replace(tzinfo=None)


Id = Annotated[int, mapped_column(primary_key=True)]
Created = Annotated[dt.datetime, mapped_column(default=now)]
# Last in its row, or SQLite would read through it to reach the columns behind it.
Packed = Annotated[bytes, mapped_column(deferred=True, sort_order=100)]
OfTrial = Annotated[int, mapped_column(ForeignKey("trials.id", ondelete="CASCADE"), index=True)]

# Ids stand in links, caches and models, so a deleted row's id must never come back.
FRESH_IDS = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    type_annotation_map: ClassVar = {
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


class RevisionRow(Base):
    """One row, counted up by every change to the records, from any process."""

    __tablename__ = "revision"
    id: Mapped[Id]
    count: Mapped[int]


upload_trials = Table(
    "upload_trials",
    Base.metadata,
    Column("upload_id", ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
    Column("trial_id", ForeignKey("trials.id", ondelete="CASCADE"), primary_key=True, index=True),
)


class UploadRow(Base):
    """A file as it was uploaded. It is linked to every trial that it says something about."""

    __tablename__ = "uploads"
    __table_args__ = FRESH_IDS
    id: Mapped[Id]
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True)
    size: Mapped[int]
    kind: Mapped[str]  # recording, labels, roster, video or other
    question: Mapped[dict[str, Any] | None]  # set while the file waits for an answer
    reading: Mapped[dict[str, Any] | None]  # how a recording's columns were read
    simulated: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]
    trials: Mapped[list["TrialRow"]] = relationship(
        secondary=upload_trials, back_populates="uploads", passive_deletes=True
    )


class TraineeRow(Base):
    __tablename__ = "trainees"
    __table_args__ = (UniqueConstraint("name", "simulated"), FRESH_IDS)
    id: Mapped[Id]
    name: Mapped[str]
    simulated: Mapped[bool] = mapped_column(default=False)


class TrialRow(Base):
    __tablename__ = "trials"
    __table_args__ = FRESH_IDS
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    task: Mapped[str] = mapped_column(index=True)
    trainee_id: Mapped[int] = mapped_column(ForeignKey("trainees.id"), index=True)
    attempt: Mapped[int]
    level: Mapped[str | None]
    date: Mapped[dt.date | None]
    simulated: Mapped[bool] = mapped_column(default=False)
    edited: Mapped[list[Any]] = mapped_column(default=list)  # fields that a mentor set on the page
    stated: Mapped[list[Any]] = mapped_column(default=list)  # fields that a roster gave
    # What the cleaned recording holds, so that listing trials need not open it.
    motion_digest: Mapped[str] = mapped_column(index=True)
    device: Mapped[str]
    duration_s: Mapped[float]
    signals: Mapped[list[Any]]  # such as "left.position" and "right.gripper"
    repairs: Mapped[list[Any]]
    # Gesture, Span and Repetition as dictionaries.
    gestures: Mapped[list[Any] | None]
    corrected_gestures: Mapped[list[Any] | None]
    corrected_repetitions: Mapped[list[Any] | None]
    example: Mapped[dict[str, Any] | None]
    created_at: Mapped[Created]
    binned_at: Mapped[dt.datetime | None]
    trainee: Mapped[TraineeRow] = relationship()
    uploads: Mapped[list[UploadRow]] = relationship(
        secondary=upload_trials, back_populates="trials", passive_deletes=True
    )


class RecordingRow(Base):
    """A trial's cleaned recording."""

    __tablename__ = "recordings"
    trial_id: Mapped[OfTrial] = mapped_column(primary_key=True, index=False)
    packed: Mapped[Packed]


class AwaitedRow(Base):
    """What a roster, label file or video says about a trial that has not arrived."""

    __tablename__ = "awaited"
    id: Mapped[Id]
    trial_name: Mapped[str] = mapped_column(index=True)
    trainee: Mapped[str | None]  # where known, so that erasing a person finds the row
    kind: Mapped[str]
    content: Mapped[dict[str, Any]]
    upload_id: Mapped[int | None] = mapped_column(ForeignKey("uploads.id", ondelete="SET NULL"))
    simulated: Mapped[bool] = mapped_column(default=False)


class VideoRow(Base):
    __tablename__ = "videos"
    __table_args__ = FRESH_IDS
    id: Mapped[Id]
    trial_id: Mapped[OfTrial]
    upload_id: Mapped[int] = mapped_column(ForeignKey("uploads.id", ondelete="CASCADE"))
    digest: Mapped[str | None]  # of the converted file, once there is one
    duration_s: Mapped[float | None]
    frame_rate: Mapped[float | None]
    offset_s: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    binned_at: Mapped[dt.datetime | None]
    upload: Mapped[UploadRow] = relationship()


class Authored:
    """Something that a person wrote. `version` lets an edit notice that another came first."""

    id: Mapped[Id]
    trial_id: Mapped[OfTrial]
    author: Mapped[str]
    created_at: Mapped[Created]
    version: Mapped[int] = mapped_column(default=1)
    binned_at: Mapped[dt.datetime | None]


class RatingRow(Authored, Base):
    __tablename__ = "ratings"
    __table_args__ = FRESH_IDS
    rubric: Mapped[str]
    total: Mapped[float]
    items: Mapped[dict[str, Any]]
    imported: Mapped[bool] = mapped_column(default=False)


class NoteRow(Authored, Base):
    __tablename__ = "notes"
    __table_args__ = FRESH_IDS
    start_s: Mapped[float | None]
    end_s: Mapped[float | None]
    text: Mapped[str]


class VerdictRow(Authored, Base):
    """A mentor's word on a moment, with a copy of the moment so that it outlives the model."""

    __tablename__ = "verdicts"
    __table_args__ = FRESH_IDS
    moment_key: Mapped[str]
    verdict: Mapped[str]  # kept or dismissed
    wording: Mapped[str | None]
    moment: Mapped[dict[str, Any]]


class DraftRow(Base):
    """What has been typed and not yet saved."""

    __tablename__ = "drafts"
    id: Mapped[Id]
    trial_id: Mapped[OfTrial]
    author: Mapped[str]
    form: Mapped[str]
    content: Mapped[dict[str, Any]]
    created_at: Mapped[Created]


class Fitted:
    """A task's current model of one kind. `inputs` holds a stamp for each trial that it read."""

    id: Mapped[Id]
    task: Mapped[str] = mapped_column(unique=True)
    version: Mapped[int]
    device: Mapped[str]
    inputs: Mapped[dict[str, Any]]
    created_at: Mapped[Created]


class ModelRow(Fitted, Base):
    __tablename__ = "models"
    __table_args__ = FRESH_IDS
    reference_ids: Mapped[list[Any]]
    rule: Mapped[str]
    by_default: Mapped[bool]
    settings: Mapped[dict[str, Any]]
    packed: Mapped[Packed]


class SkillModelRow(Fitted, Base):
    __tablename__ = "skill_models"
    __table_args__ = FRESH_IDS
    packed: Mapped[Packed]


class AssessmentRow(Base):
    """A cache: valid while the model and the trial's stamp are these."""

    __tablename__ = "assessments"
    trial_id: Mapped[OfTrial] = mapped_column(primary_key=True, index=False)
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"), index=True)
    stamp: Mapped[str]
    packed: Mapped[Packed]


class SettingRow(Base):
    """Small named things: saved mappings, a centre's rubrics, proficiency marks."""

    __tablename__ = "settings"
    kind: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[dict[str, Any]]


class JobRow(Base):
    __tablename__ = "jobs"
    __table_args__ = FRESH_IDS
    id: Mapped[Id]
    kind: Mapped[str]
    arguments: Mapped[dict[str, Any]]
    author: Mapped[str]
    runner: Mapped[str]  # names a lock that the process holds for as long as it lives
    state: Mapped[str]
    error: Mapped[str | None]
    result: Mapped[dict[str, Any] | None]
    dismissed: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]


class UserRow(Base):
    __tablename__ = "users"
    __table_args__ = FRESH_IDS
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    role: Mapped[str]
    trainee_id: Mapped[int | None] = mapped_column(ForeignKey("trainees.id", ondelete="CASCADE"))
    disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]


class SignInRow(Base):
    __tablename__ = "sign_ins"
    token_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[Created]
    seen_at: Mapped[Created]


class LogRow(Base):
    """Who did what. Only `author` and `subject` may hold a name, so that erasing finds them all."""

    __tablename__ = "log"
    id: Mapped[Id]
    created_at: Mapped[Created]
    author: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    detail: Mapped[str]
    trial_id: Mapped[int | None] = mapped_column(index=True)
    trainee_id: Mapped[int | None] = mapped_column(index=True)
