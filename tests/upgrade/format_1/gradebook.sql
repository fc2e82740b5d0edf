BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('e43177bfe90b');
CREATE TABLE assignment (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	duedate DATETIME, 
	course_id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	FOREIGN KEY(course_id) REFERENCES course (id)
);
INSERT INTO "assignment" VALUES('c2c23bcb38464ad681a69c3bdf8b3db9','hw',NULL,'ml-week01');
CREATE TABLE autograder_reference (
	id VARCHAR(32) NOT NULL, 
	format INTEGER NOT NULL, 
	fingerprint VARCHAR(128) NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "autograder_reference" VALUES('c2c23bcb38464ad681a69c3bdf8b3db9',1,'59a4f9cf6d5e526ebd8bb81eae31e2e15495ce0767876683121cde6741f57003','{"baselines":{"sums":{"test_double":{"fault":"","denials":[],"methods":[]},"test_half":{"fault":"","denials":[],"methods":[]},"test_pick":{"fault":"","denials":[],"methods":[]}}},"seconds":{"sums":0.01014123200047834},"modules":["numpy.random"]}');
CREATE TABLE autograder_result (
	id VARCHAR(32) NOT NULL, 
	format INTEGER NOT NULL, 
	fingerprint VARCHAR(128) NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "autograder_result" VALUES('cf32655cc2a442eb9cab342406231101',1,'d6c4169bda753ebf82b8a4f0f3226c0b919a6dfef9f358aa88237001caa20e6c 4.000000 3','{"work":"7121fd791a062ed685951684e33fffdb58accddf9ac8e8ad8e4488132f8d6777","receipt":"7c4401dd016f0503","cells":[{"notebook":"sums","grade_id":"test_double","state":"passed","score":2.0,"max_score":2.0,"mistakes":[],"message":"","review_reason":null,"detail":"","behaviour":""},{"notebook":"sums","grade_id":"test_half","state":"passed","score":1.0,"max_score":1.0,"mistakes":[],"message":"","review_reason":null,"detail":"","behaviour":""},{"notebook":"sums","grade_id":"test_pick","state":"passed","score":1.0,"max_score":1.0,"mistakes":[],"message":"","review_reason":null,"detail":"","behaviour":""},{"notebook":"sums","grade_id":"why","state":"review","score":null,"max_score":3.0,"mistakes":[],"message":"A grader will mark this.","review_reason":"written","detail":"A grader will mark this.","behaviour":""},{"notebook":"sums","grade_id":"how","state":"review","score":null,"max_score":3.0,"mistakes":[],"message":"A grader will mark this.","review_reason":"written","detail":"A grader will mark this.","behaviour":""}],"notes":["sums.ipynb: treated ''bonus'' as the student''s own: the assignment has no such cell."],"empty":false,"reopened":{}}');
INSERT INTO "autograder_result" VALUES('d5b90f2ee1254fa68a24ee99b2a5fa24',1,'537b812970d36d4402e97dc7cb57063c4314d7458168359c127ea61fad90dfb5 1.000000 3','{"work":"2a35e44dc8185a15174624b8f272c995bf18e104ba23f55dc849dfd52c33c725","receipt":"dde2bc1e0dc1d75b","cells":[{"notebook":"sums","grade_id":"test_double","state":"failed","score":0.0,"max_score":2.0,"mistakes":[],"message":"The result of double is not right.\n  Called:    double(3)\n  Returned:  4\n  Expected:  6\n  Hint:      Try it by hand.","review_reason":null,"detail":"AssertionError at line 3: The result of double is not right.\n  Called:    double(3)\n  Returned:  4\n  Expected:  6\n  Hint:      Try it by hand.","behaviour":"409919b21650c710"},{"notebook":"sums","grade_id":"test_half","state":"failed","score":0.0,"max_score":1.0,"mistakes":[],"message":"A visible test failed.\n  Test line:  assert half(4) == 2, ''Half of 4 is 2.\\nHint: divide.''\n  Error:      AttributeError: ''int'' object has no attribute ''half''\n  Your line:  return x.half","review_reason":null,"detail":"AttributeError at line 1: ''int'' object has no attribute ''half''","behaviour":""},{"notebook":"sums","grade_id":"test_pick","state":"passed","score":1.0,"max_score":1.0,"mistakes":[],"message":"","review_reason":null,"detail":"","behaviour":""},{"notebook":"sums","grade_id":"why","state":"review","score":null,"max_score":3.0,"mistakes":[],"message":"A grader will mark this.","review_reason":"written","detail":"A grader will mark this.","behaviour":""},{"notebook":"sums","grade_id":"how","state":"review","score":null,"max_score":3.0,"mistakes":[],"message":"A grader will mark this.","review_reason":"written","detail":"A grader will mark this.","behaviour":""}],"notes":[],"empty":false,"reopened":{"0dd54656b2024ec0b863965214317cff":2.5,"4785aa1bc6374ba38258f2f199b88115":2.5}}');
INSERT INTO "autograder_result" VALUES('5119053fbdfa44c89975644e1c4ac759',1,'bd2503c2bbce5153a15d0e2f3326618d8fedf16dc8ceacecff3a8b5b493cc15c 0.000000 3','{"work":"daa8e7cda6f30ef8236fd4577cb82875f5709d1cbfb6643c101b5083e2193262","receipt":"c4363c41ff8c86fc","cells":[{"notebook":"sums","grade_id":"test_double","state":"failed","score":0.0,"max_score":2.0,"mistakes":["squared"],"message":"The result of double is not right.\n  Called:    double(3)\n  Returned:  9\n  Expected:  6\n  Hint:      This squares. What does doubling do?","review_reason":null,"detail":"AssertionError at line 3: The result of double is not right.\n  Called:    double(3)\n  Returned:  9\n  Expected:  6\n  Hint:      This squares. What does doubling do?","behaviour":"243cf4e0c4d288d1"},{"notebook":"sums","grade_id":"test_half","state":"failed","score":0.0,"max_score":1.0,"mistakes":[],"message":"A visible test failed.\n  Test line:  assert half(4) == 2, ''Half of 4 is 2.\\nHint: divide.''\n  Error:      AssertionError: Half of 4 is 2.\n              Hint: divide.","review_reason":null,"detail":"AssertionError at line 1: Half of 4 is 2.\nHint: divide.","behaviour":""},{"notebook":"sums","grade_id":"test_pick","state":"failed","score":0.0,"max_score":1.0,"mistakes":[],"message":"pick is not right.\n  You gave:  ''b''\n  About b:   B: is too small.","review_reason":null,"detail":"AssertionError at line 3: pick is not right.\n  You gave:  ''b''\n  About b:   B: is too small.","behaviour":"6441879f83e5fbd7"},{"notebook":"sums","grade_id":"why","state":"review","score":null,"max_score":3.0,"mistakes":[],"message":"A grader will mark this.","review_reason":"written","detail":"A grader will mark this.","behaviour":""},{"notebook":"sums","grade_id":"how","state":"review","score":null,"max_score":3.0,"mistakes":[],"message":"A grader will mark this.","review_reason":"written","detail":"A grader will mark this.","behaviour":""}],"notes":["Graded ''My sums.ipynb'' as sums.ipynb.","sums.ipynb: treated ''bonus'' as the student''s own: the assignment has no such cell.","Canvas marked this submission LATE, but gives no time to work out a penalty from."],"empty":false,"reopened":{}}');
INSERT INTO "autograder_result" VALUES('698845731fe648f291f8c0510e50c170',1,'d586bb936b4231eff15ebf1d03ebde503231e52e5965bc183c55d8cb3d44e91f 0.000000 5','{"work":"7c1846faf8e1bee57d135ca3b845720f104bd097fc2f5230e0f5b49832023d8d","receipt":"591430e480b77fd0","cells":[{"notebook":"sums","grade_id":"test_double","state":"failed","score":0.0,"max_score":2.0,"mistakes":[],"message":"double, or a function that it calls, is not written yet: it raised NotImplementedError.","review_reason":null,"detail":"AssertionError at line 3: double, or a function that it calls, is not written yet: it raised NotImplementedError.","behaviour":""},{"notebook":"sums","grade_id":"test_half","state":"failed","score":0.0,"max_score":1.0,"mistakes":[],"message":"This is not answered yet: the code still raises NotImplementedError.","review_reason":null,"detail":"NotImplementedError at line 1","behaviour":""},{"notebook":"sums","grade_id":"test_pick","state":"failed","score":0.0,"max_score":1.0,"mistakes":[],"message":"pick is not set. Does its cell run without an error, and is the name spelt as given?","review_reason":null,"detail":"AssertionError at line 3: pick is not set. Does its cell run without an error, and is the name spelt as given?","behaviour":""},{"notebook":"sums","grade_id":"why","state":"missing","score":0.0,"max_score":3.0,"mistakes":[],"message":"No answer was written.","review_reason":null,"detail":"","behaviour":""},{"notebook":"sums","grade_id":"how","state":"missing","score":0.0,"max_score":3.0,"mistakes":[],"message":"No answer was written.","review_reason":null,"detail":"","behaviour":""}],"notes":["sums.ipynb: treated ''bonus'' as the student''s own: the assignment has no such cell."],"empty":false,"reopened":{}}');
CREATE TABLE autograder_shelved_mark (
	submission_id VARCHAR(32) NOT NULL, 
	notebook VARCHAR(128) NOT NULL, 
	grade_id VARCHAR(128) NOT NULL, 
	field VARCHAR(32) NOT NULL, 
	value TEXT, 
	PRIMARY KEY (submission_id, notebook, grade_id, field)
);
INSERT INTO "autograder_shelved_mark" VALUES('cf32655cc2a442eb9cab342406231101','sums','bonus','manual_score','1.0');
CREATE TABLE base_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	notebook_id VARCHAR(32) NOT NULL, 
	type VARCHAR(50), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id, type), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "base_cell" VALUES('9317261f37ef49e59901a290dc3e00c4','double','6925ea58ee7148caa88f3f3dfd2c5df8','SolutionCell');
INSERT INTO "base_cell" VALUES('b9c106056ab047b8bc39e9e6e7a80a45','test_double','6925ea58ee7148caa88f3f3dfd2c5df8','GradeCell');
INSERT INTO "base_cell" VALUES('0b4bf56d928044439f27b35482179321','half','6925ea58ee7148caa88f3f3dfd2c5df8','SolutionCell');
INSERT INTO "base_cell" VALUES('11c72eaf5d814220b89ca9973468a637','test_half','6925ea58ee7148caa88f3f3dfd2c5df8','GradeCell');
INSERT INTO "base_cell" VALUES('a25c3b138b6b4b4ba594e17769363b6b','pick','6925ea58ee7148caa88f3f3dfd2c5df8','SolutionCell');
INSERT INTO "base_cell" VALUES('3b5b05b632d1450a8f4ba411986dabde','test_pick','6925ea58ee7148caa88f3f3dfd2c5df8','GradeCell');
INSERT INTO "base_cell" VALUES('6c3085279bda4757ab014945c11f8ea1','why','6925ea58ee7148caa88f3f3dfd2c5df8','GradeCell');
INSERT INTO "base_cell" VALUES('34a5781d54a44e0a9e21d93e1b47a528','why','6925ea58ee7148caa88f3f3dfd2c5df8','SolutionCell');
INSERT INTO "base_cell" VALUES('afb1afd119f0408f9559f701d0411a0e','how','6925ea58ee7148caa88f3f3dfd2c5df8','GradeCell');
INSERT INTO "base_cell" VALUES('871bbfb90c5a4b8e83cecbedb94f6eca','how','6925ea58ee7148caa88f3f3dfd2c5df8','SolutionCell');
CREATE TABLE comment (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_comment TEXT, 
	manual_comment TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "comment" VALUES('f2040c65742d49128e94e3c3734b44d7','35ad05482b1e4e008637caef9c917cbf','9317261f37ef49e59901a290dc3e00c4',NULL,NULL);
INSERT INTO "comment" VALUES('7c1e7aad271a40368d4c9a5111d97e3b','35ad05482b1e4e008637caef9c917cbf','0b4bf56d928044439f27b35482179321',NULL,NULL);
INSERT INTO "comment" VALUES('81464e0dae60491cacf1b85e2f267f95','35ad05482b1e4e008637caef9c917cbf','a25c3b138b6b4b4ba594e17769363b6b',NULL,NULL);
INSERT INTO "comment" VALUES('10f4d568d8e64cfbb6b15a24792a34d2','35ad05482b1e4e008637caef9c917cbf','34a5781d54a44e0a9e21d93e1b47a528',NULL,'Say what adds up.');
INSERT INTO "comment" VALUES('157b5c485cd94dd1b067d1e4dfb49e0f','35ad05482b1e4e008637caef9c917cbf','871bbfb90c5a4b8e83cecbedb94f6eca',NULL,NULL);
INSERT INTO "comment" VALUES('d4f1bacd695d4782ab83119d151877f0','f663f031d9f04e0f9bd61cafddd380f9','9317261f37ef49e59901a290dc3e00c4',NULL,NULL);
INSERT INTO "comment" VALUES('7e56518b7408446da5d46e9013506ca5','f663f031d9f04e0f9bd61cafddd380f9','0b4bf56d928044439f27b35482179321',NULL,NULL);
INSERT INTO "comment" VALUES('fce41af7ca4f452abd2518740d9a60b3','f663f031d9f04e0f9bd61cafddd380f9','a25c3b138b6b4b4ba594e17769363b6b',NULL,NULL);
INSERT INTO "comment" VALUES('2805336c117445709837531ba1352e18','f663f031d9f04e0f9bd61cafddd380f9','34a5781d54a44e0a9e21d93e1b47a528',NULL,NULL);
INSERT INTO "comment" VALUES('91dfc8b37e094542b2d13af39a7019b8','f663f031d9f04e0f9bd61cafddd380f9','871bbfb90c5a4b8e83cecbedb94f6eca',NULL,NULL);
INSERT INTO "comment" VALUES('8a1c35ce3f4f49d8a319c541fb8cc7bf','af219caafb1445028663d0403ff88a4c','9317261f37ef49e59901a290dc3e00c4',NULL,'This squares.');
INSERT INTO "comment" VALUES('e3bb09c00c75460eb63de5d9596cdd82','af219caafb1445028663d0403ff88a4c','0b4bf56d928044439f27b35482179321',NULL,NULL);
INSERT INTO "comment" VALUES('7cf69958451c4e728db5aa58a596e5be','af219caafb1445028663d0403ff88a4c','a25c3b138b6b4b4ba594e17769363b6b',NULL,NULL);
INSERT INTO "comment" VALUES('1116a5e9a8cf4cf5ad2ccd40cde185eb','af219caafb1445028663d0403ff88a4c','34a5781d54a44e0a9e21d93e1b47a528',NULL,NULL);
INSERT INTO "comment" VALUES('ae42f99f56ba49699cba91b0eb9e0d9d','af219caafb1445028663d0403ff88a4c','871bbfb90c5a4b8e83cecbedb94f6eca',NULL,NULL);
INSERT INTO "comment" VALUES('3e6c74f2da474b468f92bba01561e38d','e5f944cedf8c4814baefe4b2ee907d1b','9317261f37ef49e59901a290dc3e00c4','No response.',NULL);
INSERT INTO "comment" VALUES('cef11f6930584c98b69274719eb9d19b','e5f944cedf8c4814baefe4b2ee907d1b','0b4bf56d928044439f27b35482179321','No response.',NULL);
INSERT INTO "comment" VALUES('ee90c4edd8824ab29d2e2a976c1a932d','e5f944cedf8c4814baefe4b2ee907d1b','a25c3b138b6b4b4ba594e17769363b6b','No response.',NULL);
INSERT INTO "comment" VALUES('45833e5eff0b4c6fb709c3f205833dae','e5f944cedf8c4814baefe4b2ee907d1b','34a5781d54a44e0a9e21d93e1b47a528','No response.',NULL);
INSERT INTO "comment" VALUES('cb88f0ee0fd54afcac13ceb47f249949','e5f944cedf8c4814baefe4b2ee907d1b','871bbfb90c5a4b8e83cecbedb94f6eca','No response.',NULL);
CREATE TABLE course (
	id VARCHAR(128) NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (id)
);
INSERT INTO "course" VALUES('ml-week01');
INSERT INTO "course" VALUES('default_course');
CREATE TABLE grade (
	id VARCHAR(32) NOT NULL, 
	notebook_id VARCHAR(32), 
	cell_id VARCHAR(32), 
	auto_score FLOAT, 
	manual_score FLOAT, 
	extra_credit FLOAT, 
	needs_manual_grade BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (cell_id, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES submitted_notebook (id), 
	FOREIGN KEY(cell_id) REFERENCES base_cell (id)
);
INSERT INTO "grade" VALUES('da6d4a465cb74e929e0826deae067487','35ad05482b1e4e008637caef9c917cbf','b9c106056ab047b8bc39e9e6e7a80a45',2.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('c3100e59c0fd45dd90053d0fa404cd24','35ad05482b1e4e008637caef9c917cbf','11c72eaf5d814220b89ca9973468a637',1.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('9fb9257c9d814023a46e2b86166a0b96','35ad05482b1e4e008637caef9c917cbf','3b5b05b632d1450a8f4ba411986dabde',1.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('93bd28c3b4724c85b6b59c17ecbf704a','35ad05482b1e4e008637caef9c917cbf','6c3085279bda4757ab014945c11f8ea1',NULL,2.5,NULL,0);
INSERT INTO "grade" VALUES('dcd87da01de846479072ddc0d72422a8','35ad05482b1e4e008637caef9c917cbf','afb1afd119f0408f9559f701d0411a0e',NULL,2.5,NULL,0);
INSERT INTO "grade" VALUES('ae77a02bb7f4450ca61332e401930f45','f663f031d9f04e0f9bd61cafddd380f9','b9c106056ab047b8bc39e9e6e7a80a45',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('0823989e94ab4c4b9d0d2630ddc8d4f1','f663f031d9f04e0f9bd61cafddd380f9','11c72eaf5d814220b89ca9973468a637',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('dbc7d6676cfe4abdb47f9e463e309e08','f663f031d9f04e0f9bd61cafddd380f9','3b5b05b632d1450a8f4ba411986dabde',1.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('0dd54656b2024ec0b863965214317cff','f663f031d9f04e0f9bd61cafddd380f9','6c3085279bda4757ab014945c11f8ea1',NULL,2.5,NULL,1);
INSERT INTO "grade" VALUES('4785aa1bc6374ba38258f2f199b88115','f663f031d9f04e0f9bd61cafddd380f9','afb1afd119f0408f9559f701d0411a0e',NULL,2.5,NULL,1);
INSERT INTO "grade" VALUES('964f681be68f4cefa84e2b0a115ddafa','af219caafb1445028663d0403ff88a4c','b9c106056ab047b8bc39e9e6e7a80a45',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('c3d39b66ce5740829efba313fc8447b7','af219caafb1445028663d0403ff88a4c','11c72eaf5d814220b89ca9973468a637',0.0,0.5,NULL,0);
INSERT INTO "grade" VALUES('cd57937211f7486b89e21e56920b6b60','af219caafb1445028663d0403ff88a4c','3b5b05b632d1450a8f4ba411986dabde',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('82c68d7bacf14138b0979f94b321e343','af219caafb1445028663d0403ff88a4c','6c3085279bda4757ab014945c11f8ea1',NULL,2.5,NULL,0);
INSERT INTO "grade" VALUES('0df57484286a4544bf0c83413e1fb8af','af219caafb1445028663d0403ff88a4c','afb1afd119f0408f9559f701d0411a0e',NULL,2.5,NULL,0);
INSERT INTO "grade" VALUES('61e4b087b97a448a9ae62d6498b2a3bf','e5f944cedf8c4814baefe4b2ee907d1b','b9c106056ab047b8bc39e9e6e7a80a45',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('601a09c00e5b44f9a7a916ee6b10216d','e5f944cedf8c4814baefe4b2ee907d1b','11c72eaf5d814220b89ca9973468a637',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('0955e8c0785643f1a3f0c36617cb81e2','e5f944cedf8c4814baefe4b2ee907d1b','3b5b05b632d1450a8f4ba411986dabde',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('275ffcb94f9b4adca7ac2c417f82671f','e5f944cedf8c4814baefe4b2ee907d1b','6c3085279bda4757ab014945c11f8ea1',0.0,NULL,NULL,0);
INSERT INTO "grade" VALUES('50b0b66a976e4f55aa2d8316ba7591aa','e5f944cedf8c4814baefe4b2ee907d1b','afb1afd119f0408f9559f701d0411a0e',0.0,NULL,NULL,0);
CREATE TABLE grade_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "grade_cells" VALUES('b9c106056ab047b8bc39e9e6e7a80a45',2.0,'code');
INSERT INTO "grade_cells" VALUES('11c72eaf5d814220b89ca9973468a637',1.0,'code');
INSERT INTO "grade_cells" VALUES('3b5b05b632d1450a8f4ba411986dabde',1.0,'code');
INSERT INTO "grade_cells" VALUES('6c3085279bda4757ab014945c11f8ea1',3.0,'markdown');
INSERT INTO "grade_cells" VALUES('afb1afd119f0408f9559f701d0411a0e',3.0,'markdown');
CREATE TABLE notebook (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	assignment_id VARCHAR(32), 
	kernelspec VARCHAR(1024), 
	PRIMARY KEY (id), 
	UNIQUE (name, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id)
);
INSERT INTO "notebook" VALUES('6925ea58ee7148caa88f3f3dfd2c5df8','sums','c2c23bcb38464ad681a69c3bdf8b3db9','{"name": "python3", "display_name": "Python 3", "language": "python"}');
CREATE TABLE solution_cells (
	id VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
INSERT INTO "solution_cells" VALUES('9317261f37ef49e59901a290dc3e00c4');
INSERT INTO "solution_cells" VALUES('0b4bf56d928044439f27b35482179321');
INSERT INTO "solution_cells" VALUES('a25c3b138b6b4b4ba594e17769363b6b');
INSERT INTO "solution_cells" VALUES('34a5781d54a44e0a9e21d93e1b47a528');
INSERT INTO "solution_cells" VALUES('871bbfb90c5a4b8e83cecbedb94f6eca');
CREATE TABLE source_cell (
	id VARCHAR(32) NOT NULL, 
	name VARCHAR(128) NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	locked BOOLEAN NOT NULL, 
	source TEXT, 
	checksum VARCHAR(128), 
	notebook_id VARCHAR(32), 
	PRIMARY KEY (id), 
	UNIQUE (name, notebook_id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "source_cell" VALUES('bd6cbc188d7d4110bae619aeb923b3a9','double','code',0,'def double(x):
    # YOUR CODE HERE
    raise NotImplementedError()','c057dcaa0110547c0d8860f1f6bbe486','6925ea58ee7148caa88f3f3dfd2c5df8');
INSERT INTO "source_cell" VALUES('c24c087d26d44ed08e4bf0bebfd4062c','test_double','code',1,'### BEGIN HIDDEN TESTS
from autograder.checks import run_test as _autograder_test
_autograder_test(
test=r''''''from autograder.checks import check_function, mistake
check_function("double(3)", hidden=lambda rng: [5, -7], hint="Try it by hand.")'''''',
answers={''double'': ''double''},
needs=[0],
code=[
(''double'', r''''''def double(x):
    return 2 * x''''''),
],
variants=[
(''double'', ''squared'', ''This squares. What does doubling do?'', r''''''def double(x):
    return x * x''''''),
],
earlier=[
],
)  # Generated at release: edit the test in the source notebook.
### END HIDDEN TESTS','4135c8e575b6c2c6d7069a6cf3e5b609','6925ea58ee7148caa88f3f3dfd2c5df8');
INSERT INTO "source_cell" VALUES('1eb3a190c45d4582be4ae11109faeaed','half','code',0,'def half(x):
    # YOUR CODE HERE
    raise NotImplementedError()','411dd64b0f041d67c664f98e09e846a2','6925ea58ee7148caa88f3f3dfd2c5df8');
INSERT INTO "source_cell" VALUES('812c3b82bcae4945be8eb520fe95dcbb','test_half','code',1,'assert half(4) == 2, ''Half of 4 is 2.\nHint: divide.''
### BEGIN HIDDEN TESTS
assert half(-3) == -1.5
### END HIDDEN TESTS','f721522939dd23b5f848a003deaac955','6925ea58ee7148caa88f3f3dfd2c5df8');
INSERT INTO "source_cell" VALUES('785ec6efa98448d6b5dce0c318a24208','pick','code',0,'# YOUR CODE HERE
raise NotImplementedError()','0e4995c6200401ebc7abd25a0f9201e5','6925ea58ee7148caa88f3f3dfd2c5df8');
INSERT INTO "source_cell" VALUES('0382075eac0f4ca69138dd9046c70e8d','test_pick','code',1,'### BEGIN HIDDEN TESTS
from autograder.checks import run_test as _autograder_test
_autograder_test(
test=r''''''from autograder.checks import check_choice
check_choice("pick", why={"b": "B: is too small."})'''''',
answers={''pick'': ''pick''},
needs=[0],
code=[
(''pick'', "pick = ''a''"),
(''double'', r''''''def double(x):
    return 2 * x''''''),
],
variants=[
(''double'', ''squared'', '''', r''''''def double(x):
    return x * x''''''),
],
earlier=[
(r''''''from autograder.checks import check_function, mistake
check_function("double(3)", hidden=lambda rng: [5, -7], hint="Try it by hand.")'''''', [1], {''double'': ''double''}),
],
)  # Generated at release: edit the test in the source notebook.
### END HIDDEN TESTS','8d9b6f1e98b8a1593fc6ae7835d6d3cd','6925ea58ee7148caa88f3f3dfd2c5df8');
INSERT INTO "source_cell" VALUES('edc82903ac054613af305a1be093ef4b','why','markdown',0,'YOUR ANSWER HERE','cfe06a67cff536de89b3d484993c5913','6925ea58ee7148caa88f3f3dfd2c5df8');
INSERT INTO "source_cell" VALUES('c1a2f8f4e1f2405c9d3f23f60eccd9e5','how','markdown',0,'YOUR ANSWER HERE','38e5fe8041e24675dd00ecd3b4b46c0f','6925ea58ee7148caa88f3f3dfd2c5df8');
CREATE TABLE student (
	id VARCHAR(128) NOT NULL, 
	first_name VARCHAR(128), 
	last_name VARCHAR(128), 
	email VARCHAR(128), 
	lms_user_id VARCHAR(128), 
	PRIMARY KEY (id)
);
INSERT INTO "student" VALUES('11',NULL,'student',NULL,'11');
INSERT INTO "student" VALUES('12',NULL,'student',NULL,'12');
INSERT INTO "student" VALUES('13',NULL,'student',NULL,'13');
INSERT INTO "student" VALUES('14',NULL,'student',NULL,'14');
CREATE TABLE submitted_assignment (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	student_id VARCHAR(128), 
	timestamp DATETIME, 
	extension DATETIME, 
	PRIMARY KEY (id), 
	UNIQUE (assignment_id, student_id), 
	FOREIGN KEY(assignment_id) REFERENCES assignment (id), 
	FOREIGN KEY(student_id) REFERENCES student (id)
);
INSERT INTO "submitted_assignment" VALUES('cf32655cc2a442eb9cab342406231101','c2c23bcb38464ad681a69c3bdf8b3db9','11',NULL,NULL);
INSERT INTO "submitted_assignment" VALUES('d5b90f2ee1254fa68a24ee99b2a5fa24','c2c23bcb38464ad681a69c3bdf8b3db9','13',NULL,NULL);
INSERT INTO "submitted_assignment" VALUES('5119053fbdfa44c89975644e1c4ac759','c2c23bcb38464ad681a69c3bdf8b3db9','12',NULL,NULL);
INSERT INTO "submitted_assignment" VALUES('698845731fe648f291f8c0510e50c170','c2c23bcb38464ad681a69c3bdf8b3db9','14',NULL,NULL);
CREATE TABLE submitted_notebook (
	id VARCHAR(32) NOT NULL, 
	assignment_id VARCHAR(32), 
	notebook_id VARCHAR(32), 
	flagged BOOLEAN, 
	late_submission_penalty FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (notebook_id, assignment_id), 
	FOREIGN KEY(assignment_id) REFERENCES submitted_assignment (id), 
	FOREIGN KEY(notebook_id) REFERENCES notebook (id)
);
INSERT INTO "submitted_notebook" VALUES('35ad05482b1e4e008637caef9c917cbf','cf32655cc2a442eb9cab342406231101','6925ea58ee7148caa88f3f3dfd2c5df8',0,NULL);
INSERT INTO "submitted_notebook" VALUES('f663f031d9f04e0f9bd61cafddd380f9','d5b90f2ee1254fa68a24ee99b2a5fa24','6925ea58ee7148caa88f3f3dfd2c5df8',0,NULL);
INSERT INTO "submitted_notebook" VALUES('af219caafb1445028663d0403ff88a4c','5119053fbdfa44c89975644e1c4ac759','6925ea58ee7148caa88f3f3dfd2c5df8',0,NULL);
INSERT INTO "submitted_notebook" VALUES('e5f944cedf8c4814baefe4b2ee907d1b','698845731fe648f291f8c0510e50c170','6925ea58ee7148caa88f3f3dfd2c5df8',0,NULL);
CREATE TABLE task_cells (
	id VARCHAR(32) NOT NULL, 
	max_score FLOAT NOT NULL, 
	cell_type VARCHAR(8) NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES base_cell (id)
);
COMMIT;
