"""The English words that tell what sort of work a request asks for, and on which system.

Terms are separated by commas, and all but the verbs match in any inflection. A longer term takes its words
from a shorter one, so "penetration test" says nothing for qa, and "docker image" nothing for vision.
"""

from typing import NamedTuple

GENERAL = "general"


class ClassWords(NamedTuple):
    # What else people call a worker of this class.
    names: str
    # What a request starts with. Elsewhere in it, these count little.
    verbs: str
    # Terms that all but settle the class, and terms that only suggest it.
    sure: str
    likely: str


CLASSES = {
    "planner": ClassWords(
        names="plan, planning, pm, manager, lead, architect, orchestrator, coordinator, product",
        verbs="""plan, prioritise, prioritize, scope, scope out, estimate, triage, groom, sequence,
            organise, organize, coordinate, map out, lay out, decompose, break, split, divide, rank,
            reprioritise, reprioritize, assign, slice, chop, carve, outline, size, decide, order""",
        sure="""roadmap, road map, milestone, backlog, sprint, okr, epic, break down, breakdown, subtask,
            sub task, work item, project plan, rollout plan, migration plan, release plan, launch plan,
            action plan, a plan, game plan, who does what, who should, who owns, what order, which order,
            into tasks, into tickets, into steps, into phases, into stories, smaller tasks, user story,
            story point, critical path, gantt, priorities, next steps, work stream, workstream,
            what to do first, do first, what to cut, how long it, effort""",
        likely="""plan, priority, timeline, schedule, phase, deadline, quarter, q1, q2, q3, q4, scope,
            estimate, strategy, owner, ticket, goal, requirement, deliverable, next week, next month,
            capacity, mvp, step, architecture, chunk, piece""",
    ),
    "code": ClassWords(
        names="""coder, coding, dev, developer, engineer, programmer, backend, frontend, software, swe,
            builder""",
        verbs="""fix, implement, refactor, debug, port, rename, add, remove, delete, extract, optimise,
            optimize, speed up, migrate, convert, replace, wire, hook up, handle, support, build, patch,
            code, bump, rewrite, clean up, simplify, inline, merge, rebase, parse, expose, cache, change,
            make, integrate, compile, move, swap, drop, dedupe, track down""",
        sure="""refactor, bug, null pointer, segfault, quick fix, unpushed, rebase, stack trace, traceback,
            typeerror, keyerror, valueerror, nullpointerexception, race condition, memory leak, deadlock,
            off by one, type error, type hint, type annotation, compile error, merge conflict, dead code,
            code review, pull request, endpoint, function, parser, regex, middleware, write a script,
            write the code, write code, n+1, hotfix""",
        likely="""code, class, method, module, api, handler, component, query, sql, crash, exception, error,
            panic, throw, feature, flag, logic, loop, algorithm, library, sdk, cli, script, python, rust,
            typescript, javascript, java, kotlin, swift, swiftui, golang, react, vue, css, html, json, csv,
            schema, migration, pagination, retry, validation, async, lint, linter, import, button, form,
            field, column, index, cache, webhook, pr, branch, repo, return, undefined, null, serializer,
            controller, backend, frontend, xcode, build, app, broken, slow, dark mode, option, parameter,
            client, helper, orm, hook, view""",
    ),
    "vision": ClassWords(
        names="visual, ocr, multimodal, image analysis, eyes",
        verbs="""ocr, transcribe, describe, look at, read, identify, detect, count, label, classify,
            caption, recognise, recognize, spot, annotate, watch, eyeball""",
        sure="""screenshot, screen shot, screengrab, screen grab, screencap, screen capture, photo,
            photograph, ocr, scanned, scans of, handwriting, handwritten, whiteboard, footage, webcam,
            screen recording, alt text, bounding box, this image, these images, attached image,
            this picture, these pictures, attached picture, this chart, this diagram, this video, this scan,
            these scans, the scans, video frame, x ray, cctv, computer vision, object detection,
            image recognition, visual diff, pics""",
        likely="""image, picture, pic, jpg, jpeg, png, heic, video, frame, camera, visually, visible, see,
            attached, receipt, blurry, chart, pixel, what is in, look like, show, face""",
    ),
    "writer": ClassWords(
        names="""writing, docs, doc, documentation, editor, copywriter, author, technical writer, content,
            scribe""",
        verbs="""draft, proofread, reword, rephrase, document, write up, translate, copyedit, edit, write,
            word, polish, tighten, summarise, summarize, compose, shorten, announce, explain, rewrite""",
        sure="""blog, blog post, readme, docs, documentation, changelog, change log, release notes,
            announcement, newsletter, titles, subject line, press release, tutorial, faq, user guide,
            how to guide, guide, handbook, article, essay, tweet, tagline, copywriting, microcopy,
            marketing copy, the copy, page copy, wording, grammar, spelling, proofread, prose, paragraph,
            plain english, plain language, case study, help center, help centre, write up, writeup,
            an email, the email to, cover letter, postmortem, post mortem, product description, job ad,
            job description, job posting, abstract, linkedin, one pager, blurb""",
        likely="""copy, text, tone, typo, post, email, letter, summary, intro, introduction, section,
            chapter, word, sentence, headline, story, manual, memo, note, reader, friendly, clearer,
            readable, explainer, draft, description, reply, apology, report, runbook, onboarding,
            walkthrough, slogan, speech, page""",
    ),
    "research": ClassWords(
        names="researcher, analyst, analysis, scout, investigator, explorer",
        verbs="""research, find out, compare, survey, evaluate, look up, look into, investigate, explore,
            study, dig into, dig up, read up, gather, weigh, assess, find, search, analyse, analyze,
            shortlist, recommend, which, what are, what is, is there, are there, how do, does, collect,
            figure out, learn, see if, see what""",
        sure="""research, literature, prior art, state of the art, papers, arxiv, competing, competitor,
            alternative, pros and cons, trade off, tradeoff, best practice, landscape, market, citation,
            cite, comparison, vs, versus, what others, how others, other companies, other teams,
            other projects, out there, feasibility, options for, our options, which library, which vendor,
            worth it, fact check, find out""",
        likely="""compare, option, vendor, provider, pricing, licence, license, source, evidence, benchmark,
            approach, study, paper, trend, industry, regulation, whether, recommend, recommendation, worth,
            best, exist, finding, open source, candidate, people, anyone, cheapest, published, standard,
            rfc""",
    ),
    "artist": ClassWords(
        names="art, designer, design, illustrator, graphics, graphic designer, ux, creative",
        verbs="""draw, illustrate, paint, sketch, design, redesign, animate, mock up, render, redraw,
            recolor, recolour, retouch, doodle""",
        sure="""logo, icon, illustration, artwork, art, mockup, mock up, wireframe, banner, poster, mascot,
            wordmark, masthead, pictogram, avatar, sprite, favicon, palette, colour scheme, color scheme,
            hero image, cover image, header image, og image, generate an image, generate images,
            create an image, make an image, a picture of, an image of, graphic, infographic, wallpaper,
            sticker, typography, figma, moodboard, mood board, 3d model, texture, emoji, splash screen,
            cartoon, comic, watercolor, watercolour, brand, storyboard, tileset, flyer, t shirt""",
        likely="""design, colour, color, svg, vector, animation, thumbnail, avatar, font, style, visual,
            character, background, theme, cute, flat, cover, layout, badge, scene, draw, portrait, gradient,
            look, asset""",
    ),
    "ops": ClassWords(
        names="devops, sre, infra, infrastructure, operations, sysadmin, admin, platform, deploy, release",
        verbs="""deploy, redeploy, restart, reboot, provision, roll back, rollback, roll out, scale,
            spin up, bring up, stand up, tear down, renew, restore, back up, monitor, install, configure,
            set up, upgrade, ship, promote, drain, bounce, resize, decommission, rotate, free up, release,
            push, host, mount""",
        sure="""deploy, deployment, kubernetes, k8s, kubectl, helm, terraform, ansible, pulumi, docker,
            dockerfile, docker image, container image, base image, nginx, caddy, haproxy, nxdomain,
            registrar, gateway timeout, paged, ci, systemd, launchd, cron, crontab, dns, load balancer,
            cluster, pod, backup, disk, uptime, outage, downtime, on call, pagerduty, grafana, prometheus,
            datadog, ci runner, ci pipeline, github actions, jenkins, autoscaling, failover, ec2, vm, vps,
            infra, infrastructure, ingress, log rotation, logrotate, is down, went down, 502, 503, 504,
            raid""",
        likely="""server, production, prod, staging, host, machine, box, container, aws, gcp, azure, s3,
            rds, bucket, cdn, cloudflare, certificate, cert, tls, ssl, monitoring, alert, ci, pipeline,
            runner, replica, instance, region, volume, node, daemon, service, cpu, ram, oom, logs, postgres,
            redis, proxy, network, vpn, tailscale, firewall, domain, environment, kernel, package, storage,
            traffic, expire, nightly""",
    ),
    "qa": ClassWords(
        names="test, tester, testing, tests, quality, quality assurance, verifier, sdet",
        verbs="""test, retest, verify, reproduce, repro, validate, confirm, check, make sure, try,
            click through, smoke, exercise, run through, walk through, go through, double check,
            sanity check, qa, cover""",
        sure="""test, test plan, test case, test suite, qa, regression, flaky, flake, coverage, e2e,
            end to end, smoke test, load test, stress test, playwright, cypress, selenium, pytest, jest,
            vitest, repro, reproduce, acceptance criteria, still works, try to break, bug bash,
            click through, exploratory, cross browser, bug report, file bugs, sign off, nothing broke,
            anything broke""",
        likely="""edge case, verify, suite, assertion, fixture, pass, fail, scenario, flow, browser, safari,
            firefox, chrome, works, expected, behave, correctly, release candidate, happy path, spec,
            actually, manually""",
    ),
    "security": ClassWords(
        names="sec, secops, appsec, infosec, pentest, pentester, auditor, red team, security review",
        verbs="audit, harden, pentest, secure, lock down, revoke, scan",
        sure="""security, vulnerability, vulnerable, vuln, cve, xss, csrf, ssrf, idor, rce, injection,
            sql injection, exploit, pentest, pen test, penetration test, threat, threat model, attack,
            attacker, owasp, tamper, escalate, malware, phishing, breach, compromised, privilege,
            least privilege, brute force, path traversal, insecure, hardcoded, hard coded, leaked key,
            leaked secret, leaked token, leaked credential, key leak, token leak, secret, credential,
            malicious, suspicious, hacked, harden, supply chain, access control, soc 2, soc2, bypass, spoof,
            hijack, unauthorized, unauthorised, clickjacking, backdoor, intrusion, pii, forge""",
        likely="""auth, authentication, authorization, permission, token, password, api key, access key,
            ssh key, encryption, crypto, jwt, oauth, iam, cors, csp, leak, exposed, audit, risk, safe,
            sanitize, sanitise, abuse, advisory, access, public, 2fa, mfa, compliance, gdpr, rotate, trust,
            cookie, open port, steal""",
    ),
}

# People often give a worker one of these classes. Each counts only while such a worker is present.
SPECIALITIES = {
    "database": ClassWords(
        names="db, dba, sql, postgres, databases",
        verbs="index, partition, vacuum, denormalise, denormalize, normalise, normalize",
        sure="""database, db, sql, postgres, postgresql, mysql, mariadb, sqlite, mongodb, schema,
            foreign key, primary key, query plan, seq scan, table scan, explain analyze, vacuum, autovacuum,
            slow query, replication, an index, indexes, constraint, stored procedure, materialized view,
            connection pool, shard""",
        likely="""query, table, column, row, index, join, migration, transaction, lock, partition, replica,
            bloat, deadlock""",
    ),
    "translator": ClassWords(
        names="translation, translate, localisation, localization, l10n, i18n, languages",
        verbs="translate, localise, localize",
        sure="""translate, translation, localise, l10n, german, french, spanish, italian, portuguese, dutch,
            polish strings, into polish, swedish, russian, ukrainian, turkish, arabic, hindi, japanese,
            korean, chinese, mandarin, into english, in english, native speaker""",
        likely="language, string, plural, idiom, subtitle",
    ),
    "legal": ClassWords(
        names="lawyer, counsel, compliance, licensing, privacy, contracts",
        verbs="redline",
        sure="""legal, legally, contract, clause, licence, license, gpl, agpl, mit, copyright, trademark,
            patent, nda, dpa, gdpr, hipaa, ccpa, terms of service, terms and conditions, privacy policy,
            liability, liable, indemnity, lawsuit, law, are we allowed, eula, consent, compliant,
            compliance, agreement""",
        likely="terms, allowed, rights, policy, regulation, retention, obligation, attribution, sue",
    ),
    "data": ClassWords(
        names="analytics, data science, data scientist, data analyst, data engineer, bi, statistics, etl",
        verbs="plot, chart, aggregate, forecast",
        sure="""dataset, etl, dbt, warehouse, bigquery, snowflake, parquet, pandas, dataframe, notebook,
            cohort, funnel, retention, churn, conversion rate, a b test, significant, outlier, histogram,
            correlation, analytics, kpi, active users, backfill, airflow, spark""",
        likely="""data, metric, dashboard, csv, rows, average, median, percent, how many, by month, by week,
            per day, trend, sql, numbers, duplicate""",
    ),
    "ml": ClassWords(
        names="machine learning, ai, training, mlops",
        verbs="train, retrain, fine tune, finetune, quantise, quantize",
        sure="""training, fine tune, hyperparameter, learning rate, overfit, epoch, checkpoint, embedding,
            classifier, pytorch, tensorflow, neural, lora, loss curve, validation loss""",
        likely="model, loss, accuracy, inference, gpu, weights, dataset, recall, precision",
    ),
    "finance": ClassWords(
        names="accounting, accountant, bookkeeping, bookkeeper, billing, tax",
        verbs="reconcile, invoice",
        sure="""reconcile, ledger, accrual, journal entry, write off, revenue, vat, tax, expense, payroll,
            budget, cash flow, depreciation, month end, bookkeeping, balance sheet, receivable, payable,
            margin, runway""",
        likely="invoice, cost, spend, refund, payout, price, account, bank, books, quarter",
    ),
    "support": ClassWords(
        names="customer support, helpdesk, help desk, customer service, community",
        verbs="reply, answer, respond, follow up, apologise, apologize",
        sure="""support ticket, support inbox, complaint, angry, get back to, wrote in, is asking,
            customer asks""",
        likely="customer, ticket, inbox, reply, refund, user",
    ),
    "marketing": ClassWords(
        names="growth, seo, social, social media, ads, sales",
        verbs="promote, advertise, pitch",
        sure="""seo, campaign, ad, keyword, backlink, social media, audience, positioning, lead, outreach,
            marketing""",
        likely="launch, traffic, signup, landing page, newsletter, ranking, post",
    ),
    "accessibility": ClassWords(
        names="a11y",
        verbs="caption",
        sure="""accessibility, accessible, a11y, wcag, aria, screen reader, voiceover, talkback, nvda,
            contrast, focus order, tab order, keyboard only, keyboard navigation, colour blind, color blind,
            blind, low vision""",
        likely="keyboard, mouse, focus, label, zoom, motion",
    ),
    "audio": ClassWords(
        names="sound, music, composer, sound design, sound designer",
        verbs="compose, mix, master",
        sure="""audio, sound, sfx, music, soundtrack, jingle, voiceover, voice over, reverb, ambience, wav,
            ogg, podcast, lufs""",
        likely="loud, quiet, volume, track, loop, noise, mix, theme",
    ),
}

# A request with these reports that something misbehaves, which is most often for a coder to mend.
SYMPTOMS = """but, doesn t, doesnt, don t, dont, isn t, isnt, won t, wont, can t, cant, not, no longer,
    never, nothing, only, twice, wrong, wrongly, incorrect, instead of, stop, stuck, hang, freeze,
    disappear, vanish, lose, missing, empty, blank, duplicate, ignore, fail, break, broke, weird, garbled,
    cut off, sometimes, randomly, keeps, still, even though, when, whenever, since, should, comes up,
    shows up, goes through"""
# What a worker with no speciality is asked.
ODD_JOBS = """how many, how much, what time, what day, time zone, timezone, random, remind, reminder, lunch,
    dinner, coffee, joke, birthday, alphabetical, alphabetically, percent of, stand for, miles, ounces,
    grams, celsius, fahrenheit, quick question, calendar, team name"""

# How well a worker of one class can stand in for another. A general worker, or one of no class, can for any.
STAND_INS = {
    ("code", "qa"): 0.5,
    ("code", "security"): 0.5,
    ("code", "ops"): 0.4,
    ("ops", "security"): 0.4,
    ("qa", "code"): 0.25,
    ("ops", "code"): 0.2,
    ("security", "code"): 0.2,
    ("vision", "artist"): 0.25,
    ("artist", "vision"): 0.25,
    ("research", "writer"): 0.25,
    ("writer", "research"): 0.25,
    ("planner", "research"): 0.25,
    ("research", "planner"): 0.25,
    ("planner", "writer"): 0.25,
    ("code", "database"): 0.5,
    ("code", GENERAL): 0.35,
}
GENERAL_NAMES = "general, generalist, assistant, any, all, default"
# These only talk about a system, and need not run on it.
DESK_WORK = ("planner", "writer", "research", "artist", "vision")

SYSTEMS = {
    "macos": """macos, mac os, mac, macbook, osx, os x, darwin, xcode, xcodebuild, ios, ipados, iphone,
        ipad, watchos, visionos, swift, swiftui, uikit, appkit, objective c, cocoapods, testflight,
        app store, notarize, notarise, notarization, notarisation, codesign, dmg, homebrew, finder, apfs,
        fsevents, gatekeeper, spotlight, metal shader, touch id, face id, airdrop, brew, launchd, plist,
        applescript, keychain, safari, apple silicon""",
    "linux": """linux, ubuntu, debian, fedora, centos, rhel, nixos, alpine, systemd, systemctl, journalctl,
        apt, deb, rpm, appimage, flatpak, iptables, nftables, selinux, ebpf, cgroup, kernel, cuda, nvidia,
        wayland, x11, glibc, inotify, ext4, btrfs, epoll, gtk, gnome, kde, strace, valgrind, udev""",
    "windows": """windows, win32, win10, win11, powershell, ntfs, regedit, uac, authenticode, taskbar,
        net framework, msvc, msi, msix, exe, dll, wpf, winforms, winui, active directory, iis, directx,
        winget, chocolatey""",
}
# In these, the name of a system means something else.
NOT_SYSTEMS = """mac address, browser windows, terminal windows, time windows, maintenance windows,
    sliding windows, popup windows, modal windows, context windows, two windows, multiple windows,
    open windows, the windows are, swift action, swift response, swift payment, swift code"""


def is_unknown(work_class: str) -> bool:
    return work_class not in (GENERAL, *CLASSES, *SPECIALITIES)
