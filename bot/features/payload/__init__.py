"""Why a release payload was rejected, and which PR to suspect."""
