"""Files as training centres have them, turned into recordings, rosters and labels.

A reader's refusal gives the cause and the remedy; the workflow that called it adds the file's name.
"""
