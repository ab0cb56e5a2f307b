"""The estimators, splits and validation, with their shortcuts beside them."""
