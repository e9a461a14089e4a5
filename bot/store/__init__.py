"""The database, its migrations, the cache and the records that the bot keeps."""
