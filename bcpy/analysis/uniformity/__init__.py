"""Which values and branches can differ between the threads of a wave."""
