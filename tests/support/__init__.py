"""What tests and benchmarks share: synthetic challenges, throwaway services and running sites."""
