kind: watch
description: New and changed HubSpot contacts, companies, deals or other CRM objects
# properties are those to return, with commas between them.
url: https://api.hubapi.com/crm/v3/objects/TYPE/search?properties=
method: POST
read_only: true
# One search gives at most 10,000 results, so each page is a new search for the IDs after the last.
# Contacts keep their time in a property of another name.
body: |
  (if .path // "" | test("/(contacts?|0-1)/search"; "i") then "lastmodifieddate" else "hs_lastmodifieddate" end) as $modified
  | {
      limit: 200,
      sorts: [{propertyName: "hs_object_id", direction: "ASCENDING"}],
      filterGroups: [{filters: [
        {propertyName: "hs_object_id", operator: "GT", value: ($page // "0")},
        {propertyName: $modified, operator: "GTE", value: ($since // empty)}]}]
    } + if .properties != "" then {properties: (.properties | split(","))} else {} end
items: .results
key: .id
updated: .updatedAt
created: .createdAt
# The search index lags behind edits.
since: {format: unix_ms, overlap: 15m}
page: {style: cursor, next: ".results[-1].id", more: .paging.next != null, by_position: false}
