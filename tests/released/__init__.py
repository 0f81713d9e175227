"""What earlier releases stored, and what it gave them. tools/record_stored.py makes a record."""
