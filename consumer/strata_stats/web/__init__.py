"""The dashboard and its JSON API: the only FastAPI. It only reads."""
