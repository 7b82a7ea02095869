"""A Maven or Gradle build: its modules and libraries as the tool tells them, and whether its output is current."""
