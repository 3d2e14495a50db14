# The compose worker's config. namespace.sh registers the attributes.
search_attributes: true
