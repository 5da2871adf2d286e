"""What tenants may be called."""

DEFAULT_TENANT = "default"
TENANT_NAME = r"\A[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z"
