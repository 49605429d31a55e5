"""Throwaway servers, and the means to drive Rowcast against them."""
