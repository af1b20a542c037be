"""Hits as files to take away."""

from fastapi import APIRouter

router = APIRouter(tags=["Downloads"])
signed = APIRouter(prefix="/media", tags=["Downloads"])
