"""The public estimators and the law: thin shells over the other folders."""
