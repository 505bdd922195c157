"""What Dear ImGui draws. Each frame shows a session, and hands it what the user does."""
