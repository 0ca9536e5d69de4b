"""How good the floor model is, and the study of Roy et al. Arrays in, frames out."""
