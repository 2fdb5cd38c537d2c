"""One module a subject. Each public function `case_<name>(bench)` is a case."""
