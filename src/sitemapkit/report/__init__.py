"""Formats for findings, trees and tables of URLs."""
