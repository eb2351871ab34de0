//! USDT and LTTng tracepoints.
