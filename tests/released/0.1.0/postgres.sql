--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: agent_reports; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.agent_reports (
    slug text NOT NULL,
    network text NOT NULL,
    installed boolean NOT NULL,
    worked boolean NOT NULL,
    ease integer,
    satisfaction integer
);


--
-- Name: alembic_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: audits; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.audits (
    slug text NOT NULL,
    version integer NOT NULL,
    added_at timestamp with time zone NOT NULL,
    document text NOT NULL
);


--
-- Name: cycles; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cycles (
    id integer NOT NULL,
    snapshot_id integer NOT NULL,
    status text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    sample_size integer NOT NULL,
    last_ring bigint NOT NULL,
    population json NOT NULL,
    provenance json NOT NULL,
    census_error text,
    tally json,
    hold text,
    note text,
    progress json,
    withdrawn_at timestamp with time zone,
    withdrawn_reason text
);


--
-- Name: editor_marks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.editor_marks (
    slug text NOT NULL,
    official boolean,
    featured_reason text,
    featured_at timestamp with time zone,
    clients json
);


--
-- Name: hosts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.hosts (
    host text NOT NULL,
    crawl_delay double precision NOT NULL,
    learned_interval double precision NOT NULL,
    strikes integer NOT NULL,
    rest_until timestamp with time zone,
    seen_at timestamp with time zone NOT NULL
);


--
-- Name: labels; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.labels (
    content_key text NOT NULL,
    topic text,
    model text NOT NULL,
    recipe text NOT NULL,
    labelled_at timestamp with time zone NOT NULL
);


--
-- Name: listings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.listings (
    snapshot_id integer NOT NULL,
    "position" integer NOT NULL,
    slug text NOT NULL,
    listed_id text,
    name text,
    description text,
    url text,
    source text,
    kind text,
    category text,
    facts json,
    ring bigint,
    uncheckable text
);


--
-- Name: quote_checks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.quote_checks (
    evidence_key text NOT NULL,
    reason text NOT NULL,
    checked_at timestamp with time zone NOT NULL
);


--
-- Name: ratings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.ratings (
    slug text NOT NULL,
    member text NOT NULL,
    usefulness integer NOT NULL,
    setup integer NOT NULL,
    documentation integer NOT NULL,
    reliability integer NOT NULL
);


--
-- Name: repositories; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.repositories (
    name text NOT NULL,
    tried_at timestamp with time zone NOT NULL,
    facts_at timestamp with time zone,
    moved_to text,
    stars bigint,
    forks bigint,
    pushed_at date,
    released_at date,
    archived boolean,
    license text,
    etag text,
    release_etag text,
    failed boolean NOT NULL
);


--
-- Name: results; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.results (
    cycle_id integer NOT NULL,
    "position" integer NOT NULL,
    ring bigint NOT NULL,
    url text NOT NULL,
    host text NOT NULL,
    url_class text NOT NULL,
    outcome text,
    reason text,
    status integer,
    via text,
    checked_at timestamp with time zone,
    duration_ms integer,
    detail text
);


--
-- Name: robots; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.robots (
    origin text NOT NULL,
    rules text NOT NULL
);


--
-- Name: snapshots; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.snapshots (
    id integer NOT NULL,
    sha256 text NOT NULL,
    allowed_networks text NOT NULL,
    snapshot_date date,
    imported_at timestamp with time zone NOT NULL,
    current_since timestamp with time zone NOT NULL,
    listings integer NOT NULL,
    composition json NOT NULL,
    uncheckable json NOT NULL,
    population json NOT NULL,
    sources json NOT NULL,
    previous_listings integer
);


--
-- Name: state; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.state (
    name text NOT NULL,
    value json NOT NULL
);


--
-- Name: surveys; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.surveys (
    finished_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone NOT NULL,
    snapshot_date date,
    population integer NOT NULL,
    sample_size integer NOT NULL,
    tally json NOT NULL
);


--
-- Name: urls; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.urls (
    snapshot_id integer NOT NULL,
    ring bigint NOT NULL,
    url text NOT NULL,
    host text NOT NULL,
    url_class text NOT NULL
);


--
-- Data for Name: agent_reports; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.agent_reports (slug, network, installed, worked, ease, satisfaction) FROM stdin;
\.


--
-- Data for Name: alembic_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alembic_version (version_num) FROM stdin;
0004
\.


--
-- Data for Name: audits; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.audits (slug, version, added_at, document) FROM stdin;
\.


--
-- Data for Name: cycles; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cycles (id, snapshot_id, status, started_at, deadline, finished_at, sample_size, last_ring, population, provenance, census_error, tally, hold, note, progress, withdrawn_at, withdrawn_reason) FROM stdin;
2	1	running	2026-12-25 21:43:44.969994+05:30	2026-12-26 09:43:44.969994+05:30	\N	9	9047671047464373147	{"homepage": 6, "hosted_endpoint": 3}	{"version": "0.1.0", "vantage": null, "settings": {"timeout": 15.0, "recheck_after": 1.0, "outage_patience": 900.0, "max_wait": 900.0, "concurrency": 500, "connect_rate": 500, "host_intervals": {"huggingface.co": 3.0}, "window": 43200.0, "contact": "https://observatory.test/"}}	\N	\N	\N	\N	{"cycle_id": 2, "sample_size": 9, "outcomes": {"bot_filtered": 1, "no_response": 1, "responded": 4}, "pending": 3, "seconds_left": 3.0, "pace_host": "busy.test", "pace_host_pending": 3, "leading": [], "hosts_resting": 0, "at": 1798215228.190454, "advanced_at": 1798215228.190454, "note": null}	\N	\N
1	1	complete	2026-12-25 21:43:38.783876+05:30	2026-12-26 09:43:38.783876+05:30	2026-12-25 21:43:44.814651+05:30	9	9047671047464373147	{"homepage": 6, "hosted_endpoint": 3}	{"version": "0.1.0", "vantage": null, "settings": {"timeout": 15.0, "recheck_after": 1.0, "outage_patience": 900.0, "max_wait": 900.0, "concurrency": 500, "connect_rate": 500, "host_intervals": {"huggingface.co": 3.0}, "window": 43200.0, "contact": "https://observatory.test/"}}	\N	{"classes": {"repository": {"sampled": 0, "reasons": {}, "via_robots": 0, "top_host": null}, "homepage": {"sampled": 6, "reasons": {"ok": 6}, "via_robots": 0, "top_host": {"host": "busy.test", "sampled": 5}}, "hosted_endpoint": {"sampled": 3, "reasons": {"dns": 1, "forbidden": 1, "not_found": 1}, "via_robots": 1, "top_host": {"host": "gone.test", "sampled": 1}}}, "cut_short": {}}	\N	\N	\N	\N	\N
\.


--
-- Data for Name: editor_marks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.editor_marks (slug, official, featured_reason, featured_at, clients) FROM stdin;
37c38ea3dc7cd4	t	\N	\N	\N
\.


--
-- Data for Name: hosts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.hosts (host, crawl_delay, learned_interval, strikes, rest_until, seen_at) FROM stdin;
\.


--
-- Data for Name: labels; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.labels (content_key, topic, model, recipe, labelled_at) FROM stdin;
\.


--
-- Data for Name: listings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.listings (snapshot_id, "position", slug, listed_id, name, description, url, source, kind, category, facts, ring, uncheckable) FROM stdin;
1	1	37c38ea3dc7cd4	1	Notes	Keeps notes.	http://site.test/	mcp_registry	mcp_server	\N	{"remotes": [{"type": "streamable-http", "url": "http://notes.test/v1"}]}	7210141482803498606	\N
1	2	e32993063340ef	\N	missing	\N	http://missing.test/mcp	\N	\N	\N	\N	5736904847083491920	\N
1	3	90637dd3424b2e	\N	shy	\N	http://shy.test/mcp	\N	\N	\N	\N	9047671047464373147	\N
1	4	c120d733969fa8	\N	gone	\N	http://gone.test/mcp	\N	\N	\N	\N	7359108009618990603	\N
1	5	27bcd0b0d1a03a	\N	Part 0	\N	http://busy.test/0	\N	\N	\N	\N	7904621458136441587	\N
1	6	ec6b40ef053147	\N	Part 1	\N	http://busy.test/1	\N	\N	\N	\N	1652162373502165427	\N
1	7	fd38ebee14b3cd	\N	Part 2	\N	http://busy.test/2	\N	\N	\N	\N	3568917800735022916	\N
1	8	532e553914d83d	\N	Part 3	\N	http://busy.test/3	\N	\N	\N	\N	3158159370380601453	\N
1	9	274ae28dfab351	\N	Part 4	\N	http://busy.test/4	\N	\N	\N	\N	2764867113263391447	\N
1	10	c8a28b44b69988	\N	Template	\N	http://{tenant}.test/	\N	\N	\N	\N	\N	template
\.


--
-- Data for Name: quote_checks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.quote_checks (evidence_key, reason, checked_at) FROM stdin;
\.


--
-- Data for Name: ratings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.ratings (slug, member, usefulness, setup, documentation, reliability) FROM stdin;
\.


--
-- Data for Name: repositories; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.repositories (name, tried_at, facts_at, moved_to, stars, forks, pushed_at, released_at, archived, license, etag, release_etag, failed) FROM stdin;
\.


--
-- Data for Name: results; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.results (cycle_id, "position", ring, url, host, url_class, outcome, reason, status, via, checked_at, duration_ms, detail) FROM stdin;
1	4	3568917800735022916	http://busy.test/2	busy.test	homepage	responded	ok	200	page	2026-12-25 21:43:40.72731+05:30	0	\N
1	9	9047671047464373147	http://shy.test/mcp	shy.test	hosted_endpoint	bot_filtered	forbidden	403	page	2026-12-25 21:43:40.766723+05:30	0	\N
1	7	7210141482803498606	http://site.test/	site.test	homepage	responded	ok	200	page	2026-12-25 21:43:40.767639+05:30	1	\N
1	6	5736904847083491920	http://missing.test/mcp	missing.test	hosted_endpoint	responded	not_found	404	page	2026-12-25 21:43:40.767829+05:30	1	\N
1	2	2764867113263391447	http://busy.test/4	busy.test	homepage	responded	ok	200	page	2026-12-25 21:43:41.728641+05:30	0	\N
1	8	7359108009618990603	http://gone.test/mcp	gone.test	hosted_endpoint	no_response	dns	\N	robots	2026-12-25 21:43:42.46945+05:30	4	Domain name not found
1	1	1652162373502165427	http://busy.test/1	busy.test	homepage	responded	ok	200	page	2026-12-25 21:43:42.731734+05:30	0	\N
1	5	7904621458136441587	http://busy.test/0	busy.test	homepage	responded	ok	200	page	2026-12-25 21:43:43.799104+05:30	1	\N
1	3	3158159370380601453	http://busy.test/3	busy.test	homepage	responded	ok	200	page	2026-12-25 21:43:44.799675+05:30	0	\N
2	4	3568917800735022916	http://busy.test/2	busy.test	homepage	\N	\N	\N	\N	\N	\N	\N
2	5	7904621458136441587	http://busy.test/0	busy.test	homepage	\N	\N	\N	\N	\N	\N	\N
2	9	9047671047464373147	http://shy.test/mcp	shy.test	hosted_endpoint	bot_filtered	forbidden	403	page	2026-12-25 21:43:46.145497+05:30	3	\N
2	7	7210141482803498606	http://site.test/	site.test	homepage	responded	ok	200	page	2026-12-25 21:43:46.145638+05:30	3	\N
2	6	5736904847083491920	http://missing.test/mcp	missing.test	hosted_endpoint	responded	not_found	404	page	2026-12-25 21:43:46.145785+05:30	1	\N
2	1	1652162373502165427	http://busy.test/1	busy.test	homepage	responded	ok	200	page	2026-12-25 21:43:46.802504+05:30	0	\N
2	2	2764867113263391447	http://busy.test/4	busy.test	homepage	responded	ok	200	page	2026-12-25 21:43:47.803874+05:30	0	\N
2	8	7359108009618990603	http://gone.test/mcp	gone.test	hosted_endpoint	no_response	dns	\N	robots	2026-12-25 21:43:47.825557+05:30	7	Domain name not found
2	3	3158159370380601453	http://busy.test/3	busy.test	homepage	responded	ok	200	page	2026-12-25 21:43:48.805919+05:30	0	\N
\.


--
-- Data for Name: robots; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.robots (origin, rules) FROM stdin;
http://busy.test	
\.


--
-- Data for Name: snapshots; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.snapshots (id, sha256, allowed_networks, snapshot_date, imported_at, current_since, listings, composition, uncheckable, population, sources, previous_listings) FROM stdin;
1	2336851230c8613c5ce6a608cc4efe8ab9fd1b0ec9c29047827198758314befd		2026-10-01	2026-12-25 21:43:38.477846+05:30	2026-12-25 21:43:38.477846+05:30	10	{"unspecified": 9, "mcp_server": 1}	{"template": 1}	{"homepage": 6, "hosted_endpoint": 3}	[]	\N
\.


--
-- Data for Name: state; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.state (name, value) FROM stdin;
controls	["http://missing.test", "http://busy.test", "http://site.test", "http://shy.test"]
\.


--
-- Data for Name: surveys; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.surveys (finished_at, started_at, snapshot_date, population, sample_size, tally) FROM stdin;
\.


--
-- Data for Name: urls; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.urls (snapshot_id, ring, url, host, url_class) FROM stdin;
1	7210141482803498606	http://site.test/	site.test	homepage
1	5736904847083491920	http://missing.test/mcp	missing.test	hosted_endpoint
1	9047671047464373147	http://shy.test/mcp	shy.test	hosted_endpoint
1	7359108009618990603	http://gone.test/mcp	gone.test	hosted_endpoint
1	7904621458136441587	http://busy.test/0	busy.test	homepage
1	1652162373502165427	http://busy.test/1	busy.test	homepage
1	3568917800735022916	http://busy.test/2	busy.test	homepage
1	3158159370380601453	http://busy.test/3	busy.test	homepage
1	2764867113263391447	http://busy.test/4	busy.test	homepage
\.


--
-- Name: agent_reports agent_reports_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.agent_reports
    ADD CONSTRAINT agent_reports_pkey PRIMARY KEY (slug, network);


--
-- Name: alembic_version alembic_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


--
-- Name: audits audits_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audits
    ADD CONSTRAINT audits_pkey PRIMARY KEY (slug, version);


--
-- Name: cycles cycles_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cycles
    ADD CONSTRAINT cycles_pkey PRIMARY KEY (id);


--
-- Name: editor_marks editor_marks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.editor_marks
    ADD CONSTRAINT editor_marks_pkey PRIMARY KEY (slug);


--
-- Name: hosts hosts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (host);


--
-- Name: labels labels_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (content_key);


--
-- Name: listings listings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.listings
    ADD CONSTRAINT listings_pkey PRIMARY KEY (snapshot_id, "position");


--
-- Name: quote_checks quote_checks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.quote_checks
    ADD CONSTRAINT quote_checks_pkey PRIMARY KEY (evidence_key);


--
-- Name: ratings ratings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.ratings
    ADD CONSTRAINT ratings_pkey PRIMARY KEY (slug, member);


--
-- Name: repositories repositories_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pkey PRIMARY KEY (name);


--
-- Name: results results_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (cycle_id, "position");


--
-- Name: robots robots_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.robots
    ADD CONSTRAINT robots_pkey PRIMARY KEY (origin);


--
-- Name: snapshots snapshots_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (id);


--
-- Name: state state_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (name);


--
-- Name: surveys surveys_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.surveys
    ADD CONSTRAINT surveys_pkey PRIMARY KEY (finished_at);


--
-- Name: urls urls_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.urls
    ADD CONSTRAINT urls_pkey PRIMARY KEY (snapshot_id, ring);


--
-- Name: labels_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX labels_by_time ON public.labels USING btree (labelled_at);


--
-- Name: listings_by_ring; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX listings_by_ring ON public.listings USING btree (snapshot_id, ring);


--
-- Name: listings_by_slug; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX listings_by_slug ON public.listings USING btree (snapshot_id, slug);


--
-- Name: results_by_ring; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX results_by_ring ON public.results USING btree (ring, cycle_id);


--
-- Name: cycles cycles_snapshot_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cycles
    ADD CONSTRAINT cycles_snapshot_id_fkey FOREIGN KEY (snapshot_id) REFERENCES public.snapshots(id);


--
-- Name: listings listings_snapshot_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.listings
    ADD CONSTRAINT listings_snapshot_id_fkey FOREIGN KEY (snapshot_id) REFERENCES public.snapshots(id);


--
-- Name: results results_cycle_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_cycle_id_fkey FOREIGN KEY (cycle_id) REFERENCES public.cycles(id);


--
-- Name: urls urls_snapshot_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.urls
    ADD CONSTRAINT urls_snapshot_id_fkey FOREIGN KEY (snapshot_id) REFERENCES public.snapshots(id);


--
-- PostgreSQL database dump complete
--


