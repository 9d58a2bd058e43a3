"""The least ratio that ranking by average weight can have with endless samples, as a linear program with a proof."""
