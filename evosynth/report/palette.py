"""The colours that pages and plots share."""

TARGET, COPY, GREY, CAUTION = "#0b62a4", "#d1541a", "#9aa3ae", "#e09a1a"
TISSUES = {"flesh": "#ecdcd2", "tongue": "#dd9a94", "lip": "#d98f89", "bone": "#cdbfae", "tooth": "#fffbe8"}
EDGE = "#4a3f3c"
