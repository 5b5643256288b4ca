"""CAIDE from fundus photographs."""
