"""Choosing what is indexed."""

from fastapi import APIRouter

router = APIRouter(tags=["Library"])
