"""What an audit can do beyond the rest with a `Game`: it has scripts, states and an objective."""
