"""The endpoints that MarkLogic's clients call."""
