# The compose worker's config. namespace.sh registers the attributes, and schema.sh creates the store's database.
search_attributes: true
store:
  postgres: {env: DATABASE_URL}
