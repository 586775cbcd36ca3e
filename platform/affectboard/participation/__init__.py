"""Licences, teams and the ledger of attempts."""
