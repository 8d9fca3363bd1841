"""What is inside S/MIME that is signed but not encrypted. The signature is not checked."""

from asn1crypto import cms

from spamsvm.mail import limits
from spamsvm.mail.attachments.effort import Effort


def content_of(der: bytes) -> bytes:
    """Returns the MIME entity that was signed, or nothing if the data holds none."""
    found = []

    def unwrap() -> None:
        envelope = cms.ContentInfo.load(der)
        if envelope["content_type"].native == "signed_data":
            found.append(bytes(envelope["content"]["encap_content_info"]["content"]))

    Effort("asn1crypto", limits.SIGNED_STEPS).attempt(unwrap)
    return b"".join(found)
