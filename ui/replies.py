"""Keeping Streamlit's replies to the browser through a rerun.

A rerun empties the queue of unsent messages. On a busy server that drops the reply to "where do I upload this file?"
or "make this download", and the browser waits for ever. Streamlit has no setting for it.
"""

from streamlit.runtime import forward_msg_queue

_REPLIES = frozenset({"file_urls_response", "backend_operation_response"})


def keep_through_reruns() -> None:
    # The name is private, so a release may drop it. A test then fails, and the dashboard still starts.
    kept: frozenset[str] = getattr(forward_msg_queue, "_LIFECYCLE_MSG_TYPES", frozenset())
    forward_msg_queue._LIFECYCLE_MSG_TYPES = kept | _REPLIES
