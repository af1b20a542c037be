"""Where pictures were taken, and who is in them."""

from fastapi import APIRouter

router = APIRouter(tags=["Places and people"])
