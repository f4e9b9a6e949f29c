from tests.web.conftest import limited, quick_passwords

__all__ = ["limited", "quick_passwords"]
