"""Laws with unknown parameters, fitted to estimates."""
