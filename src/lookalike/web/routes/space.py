"""Freeing space."""

from fastapi import APIRouter

router = APIRouter(tags=["Grouping"])
