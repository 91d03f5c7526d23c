"""What every task is made of: its record, measures and protocol, and the accumulator of tallies."""
