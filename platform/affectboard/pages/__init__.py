"""The pages that visitors and participants see."""
