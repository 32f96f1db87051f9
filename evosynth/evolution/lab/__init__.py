"""The laboratory: the genetic algorithms of Drayton and Miranda, their variants, and studies of them."""
