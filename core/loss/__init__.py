"""Row losses and everything that is worked out from them."""
