"""From a measurement to an estimate with an interval, and from estimates to a verdict."""
