"""The app factory, navigation, access, and the routes that are not pages."""
