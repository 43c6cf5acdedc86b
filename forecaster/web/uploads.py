"""Uploaded files with the options of `load`, as the console's form and the API send them."""

from io import BytesIO
from typing import TYPE_CHECKING, Any

from fastapi import UploadFile
from pydantic import BaseModel, Field

from forecaster.errors import ForecasterError
from forecaster.warehouse import Warehouse

if TYPE_CHECKING:
    from forecaster.loading import LoadReport


class Upload(BaseModel, extra="forbid"):
    file: list[UploadFile] = Field(
        description="CSV, TSV, xlsx or Parquet. Several land together or not at all."
    )
    dry_run: bool = Field(False, description="Only report what would be stored.")
    columns: str = Field("", description="Which to load, and under what names: `Heat MW=heat; temperature`.")
    units: str = Field("", description="Such as `heat=MW; temperature=°F`.")
    kinds: str = Field("", description="`rate`, `amount` or `state`, such as `gas=amount`.")
    cumulative: str = Field("", description="The series that are registers, such as `gas; power`.")
    timezone: str = Field("", description="Of times with no offset, if not the warehouse's.")
    labels: str = Field("", description="Whether a time marks the `start` or the `end` of its interval.")
    interval: str = Field("", description="The length of a reading, such as `15min`.")
    date_order: str = Field("", description="`dmy`, `mdy` or `ymd`.")
    decimal: str = Field("", description="`.` or `,`.")
    time_column: str = Field("", description="The header of the times.")
    series_column: str = Field("", description="In long format, the header of the series' names.")
    sheet: str = Field("", description="The sheet of a workbook.")
    encoding: str = Field("", description="Such as `cp1252`.")

    def load(self, warehouse: Warehouse) -> "LoadReport":
        options: dict[str, Any] = {name: value for name, value in self if value and name != "file"}
        for name in options.keys() & {"columns", "units", "kinds"}:
            options[name] = _pairs(name, options[name])
        if self.cumulative:
            options["cumulative"] = _items(self.cumulative)
        return warehouse.load([_named(one) for one in self.file], **options)


def _named(upload: UploadFile) -> BytesIO:
    content = BytesIO(upload.file.read())
    content.name = upload.filename or "upload"
    return content


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def _pairs(option: str, text: str) -> dict[str, str]:
    """A column with no new name keeps its own."""
    pairs = {}
    for item in _items(text):
        name, equals, value = item.rpartition("=")
        if not equals and option != "columns":
            raise ForecasterError(
                f"{option}: {item!r} is not of the form NAME=VALUE. Put ';' between several."
            )
        pairs[(name or value).strip()] = value.strip()
    return pairs
