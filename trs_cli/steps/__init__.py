"""Teachers and learners as the loops call them: compiled steps, whatever they were written as."""
