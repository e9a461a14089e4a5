"""Questions about an earlier verdict, and corrections of it."""
