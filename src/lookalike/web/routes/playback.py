"""Video and sound for playing."""

from fastapi import APIRouter

router = APIRouter(tags=["Media"])
signed = APIRouter(prefix="/media", tags=["Media"])
