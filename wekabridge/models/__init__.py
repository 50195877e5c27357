"""Training, saving and applying WEKA models."""
