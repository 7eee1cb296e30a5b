"""Documents by URI, as MarkLogic's clients read and write them."""
