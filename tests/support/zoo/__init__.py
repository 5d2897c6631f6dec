"""Small OpenEnv environments, sound and faulty, and one server for them all."""
