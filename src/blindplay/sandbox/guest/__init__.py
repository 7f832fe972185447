"""The code that runs inside the sandbox. It imports only the pure layers."""
