"""What stewards decide, and the queue of what waits for them."""
