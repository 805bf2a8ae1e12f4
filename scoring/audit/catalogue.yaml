# The stories that `observatory audit init` starts from. An id never changes its meaning.

- id: agent-docs
  dimension: agent_ready
  weight: 2
  title: My agent can read documentation that was prepared for it
  probes: [llms_txt, docs_md]
  full: An llms.txt or a Markdown edition covers the product's documentation.
  partial: Such a file exists, but it covers only marketing pages or a small part of the docs.
  none: The documentation comes only as pages for a browser.
- id: headless
  dimension: agent_ready
  weight: 2
  title: I can run it where there is no screen, such as in CI
  full: Signing in and the main tasks all work with no window and no prompt.
  partial: Some tasks do, or a person must first sign in through a browser.
  none: Every task needs the user interface.
- id: mcp-client
  dimension: agent_ready
  weight: 3
  title: I can plug in my own MCP servers, and it uses their tools
  full: Any server that the user names can be added, and its tools are called.
  partial: Only servers from the maker's list, or only over one transport, or only in a preview.
  none: There is no way to add an MCP server.
- id: mcp-server
  dimension: agent_ready
  weight: 3
  title: My agent can connect to an official MCP server
  probes: [mcp_card]
  full: The maker maintains a server that both reads and changes the product's main objects.
  partial: The maker's server only reads, only searches the docs, or is a preview.
  none: There is no server, or only ones by third parties.
- id: cli
  dimension: agent_ready
  weight: 2
  title: I can work it from an official command line
  full: The maker's tool covers the main tasks, and has output that a program can parse.
  partial: It covers a few tasks, or prints only for people.
  none: The maker has no command-line tool.
- id: public-api
  dimension: agent_ready
  weight: 3
  title: My code can do through a documented API what I do by hand
  probes: [openapi]
  full: Any customer can read and change the main objects through a documented API.
  partial: The API only reads, leaves out main tasks, or is granted on request.
  none: There is no API, or only an undocumented one.
- id: scoped-credentials
  dimension: agent_ready
  weight: 2
  title: I can give an agent only the access that its job takes
  full: A credential can be limited by action and by resource, and revoked on its own.
  partial: The only limit is coarse, such as read-only.
  none: Every credential can do all that its owner can.
- id: agent-discovery
  dimension: agent_ready
  weight: 1
  title: An agent that knows only the address can find out how to connect
  probes: [agent_card, mcp_card]
  full: An A2A or MCP card at a well-known path gives the endpoint and what it offers.
  partial: A card exists, but lacks one of the two or is out of date.
  none: No card is published.

- id: api-description
  dimension: api_quality
  weight: 3
  title: I can generate a client from a machine-readable description
  probes: [openapi]
  full: A public OpenAPI, GraphQL or protobuf schema covers the whole API.
  partial: The schema leaves out operations or response types, or sits behind a login.
  none: The API is described only in prose.
- id: api-versioning
  dimension: api_quality
  weight: 2
  title: My integration keeps working when the API changes
  full: A caller can pin a version, and a stated period of notice precedes its removal.
  partial: There are versions or a change log, but no promise of notice.
  none: The API changes with neither.
- id: api-errors
  dimension: api_quality
  weight: 2
  title: My code can tell from an error what to do next
  full: Errors share one structure, with documented codes that do not change.
  partial: Only HTTP statuses are documented, or the structure varies.
  none: Errors are undocumented.
- id: api-paging
  dimension: api_quality
  weight: 2
  title: I can walk a long list without missing or repeating an item
  full: Every list pages the same way, by a cursor or another stable order.
  partial: Paging is by offset, or differs from list to list.
  none: Long lists are cut off, or come in one piece.
- id: api-limits
  dimension: api_quality
  weight: 2
  title: I know the rate limits before I hit them
  full: The limits are published as numbers, and a refusal says when to try again.
  partial: Only one of the two.
  none: Limits are not stated.
- id: api-sdks
  dimension: api_quality
  weight: 1
  title: I can use an official library in my language
  full: The maker keeps libraries for two or more languages up to date with the API.
  partial: There is one library, or the libraries lag behind the API.
  none: The maker has no library.
- id: api-safe-retries
  dimension: api_quality
  weight: 1
  title: I can repeat a failed write without doing it twice
  full: Every write takes an idempotency key, or is documented as safe to repeat.
  partial: Only some writes are.
  none: A repeated request may make a duplicate.

- id: open-licence
  dimension: openness
  weight: 3
  title: I can read, change and share its source
  full: The product itself is under a licence approved by the Open Source Initiative.
  partial: Only its core is, or the source can be read under a licence that restricts use.
  none: The source is closed. Open client libraries do not count.
- id: self-hosting
  dimension: openness
  weight: 3
  title: I can run it on my own machines
  full: A documented installation does the main tasks without the maker's servers.
  partial: It lacks main features, depends on the maker's servers, or needs a special contract.
  none: Only the maker can host it.
- id: data-export
  dimension: openness
  weight: 3
  title: I can take all my data out, whenever I like
  full: One self-service export holds the content, its attachments and its history.
  partial: The export leaves things out, goes item by item, or must be requested from support.
  none: There is no export.
- id: open-formats
  dimension: openness
  weight: 2
  title: Other software can read what it saves
  full: Data is kept or exported in published formats, with its structure intact.
  partial: The open formats on offer lose structure, as PDF does.
  none: Only the product can read its files.
- id: open-development
  dimension: openness
  weight: 1
  title: I can see what has changed and what is known to be broken
  full: Both the change log and the issue tracker are public.
  partial: One of them is.
  none: Neither is.

- id: ai-assistant
  dimension: built_in_ai
  weight: 2
  title: I can ask an assistant about my own data
  full: It answers from the user's content, and points to what it used.
  partial: It sees only the open item, or gives no sources.
  none: There is no assistant, or it knows only the help pages.
- id: ai-agent
  dimension: built_in_ai
  weight: 3
  title: I can hand a task of several steps to a built-in agent
  full: Given a goal, it chooses actions in the product and carries them out.
  partial: It takes one action at a time, or only drafts what a person then does.
  none: The AI takes no actions.
- id: ai-model-choice
  dimension: built_in_ai
  weight: 2
  title: I can choose the model
  full: The user can bring a provider's key or an endpoint of their own.
  partial: The user picks from the maker's list.
  none: The model is fixed.
- id: ai-approval
  dimension: built_in_ai
  weight: 3
  title: I decide what the AI may do without asking me
  full: Each kind of action can be allowed, forbidden or made to wait for approval.
  partial: One switch covers everything, or the prompts for approval cannot be configured.
  none: The AI cannot be restricted.
- id: ai-record
  dimension: built_in_ai
  weight: 2
  title: I can see what the AI did, and undo it
  full: Its actions are logged as its own, and can be reverted.
  partial: Only one of the two.
  none: Its changes look like the user's, and are final.
- id: ai-instructions
  dimension: built_in_ai
  weight: 1
  title: I can give the AI standing instructions
  full: Instructions can be saved for a project or a team, and apply to every run.
  partial: They are personal only, or limited to preset choices.
  none: They must be repeated each time.

- id: schedules
  dimension: automation
  weight: 2
  title: I can have work run on a schedule
  full: Any task can be set to run at times of the user's choosing.
  partial: Only certain tasks, or only at preset intervals.
  none: Nothing can be scheduled from within the product.
- id: triggers
  dimension: automation
  weight: 3
  title: I can have work start when something happens
  full: Events inside and outside the product can start actions, subject to conditions.
  partial: There are a few fixed rules, or a third-party service is needed.
  none: A person starts everything.
- id: webhooks
  dimension: automation
  weight: 3
  title: It tells my systems when something changes
  full: Webhooks cover the main events, are signed, and are retried after a failure.
  partial: They cover few events, or are unsigned, or are sent only once.
  none: Changes can be found only by polling.
- id: workflows
  dimension: automation
  weight: 2
  title: I can chain steps into a workflow
  full: Steps pass data to each other, can branch, and can handle a failure.
  partial: Steps run only in a straight line.
  none: Each action stands alone.
- id: bulk-actions
  dimension: automation
  weight: 1
  title: I can change many items at once
  full: One request or command creates, changes or deletes many items, and reports on each.
  partial: Only by hand in the interface, or only for one kind of change.
  none: Items are changed one at a time.
- id: run-history
  dimension: automation
  weight: 1
  title: I find out when unattended work fails
  full: Every run is recorded, and a failure sends a notice.
  partial: Only one of the two.
  none: Failures are silent.
