"""What Greenroom keeps on disk."""
